<?xml version="1.0"?>
<!DOCTYPE configuration [<!ENTITY host "rm.example">]>
<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
<property><name>yarn.resourcemanager.hostname</name><value>&host;</value><final>true</final></property>
<property name="yarn.nodemanager.address" value="[::1]:${env.PORT:-0}"/>
<property><name>yarn.nodemanager.local-dirs</name><value><![CDATA[file:/a,${hadoop.tmp.dir}]]></value></property>
<xi:include href="absent.xml"><xi:fallback>
<property><name>yarn.resource-types</name><value>disk</value></property>
</xi:fallback></xi:include>
<property><name>yarn.resource-types.disk.units</name><value>Mi</value></property>
<property><name>yarn.nodemanager.resource-type.disk</name><value>4Gi</value></property>
<property><name>yarn.am.liveness-monitor.expiry-interval-ms</name><value>15m</value></property>
<property><name>yarn.nodemanager.vmem-pmem-ratio</name><value>2.5f</value></property>
</configuration>
