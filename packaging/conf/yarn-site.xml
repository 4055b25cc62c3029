<?xml version="1.0"?>
<!--
  As it stands this is a cluster of one machine, which listens only on loopback.
  `HADOOP_CONF_DIR=/etc/weft weft check` finds mistakes.
  settings.md, in Weft's documentation, lists every setting.
-->
<configuration>
  <!--
    For several machines, name the ResourceManager's, and give them all this file.
    Whoever reaches them can then run commands, until they are secured: see security.md.

  <property><name>yarn.resourcemanager.hostname</name><value>rm.example.com</value></property>
  -->

  <!-- Applications outlive a restart of the ResourceManager. -->
  <property><name>yarn.resourcemanager.recovery.enabled</name><value>true</value></property>
  <property><name>weft.store.dir</name><value>/var/lib/weft/store</value></property>

  <!-- Containers outlive a restart of their NodeManager, which must keep its port for that. -->
  <property><name>yarn.nodemanager.recovery.enabled</name><value>true</value></property>
  <property><name>yarn.nodemanager.recovery.supervised</name><value>true</value></property>
  <property><name>yarn.nodemanager.recovery.dir</name><value>/var/lib/weft/recovery</value></property>
  <property><name>yarn.nodemanager.address</name><value>${yarn.nodemanager.hostname}:45454</value></property>

  <property><name>yarn.nodemanager.local-dirs</name><value>/var/lib/weft/local</value></property>
  <property><name>yarn.nodemanager.log-dirs</name><value>/var/log/weft/containers</value></property>

  <!-- A node offers what its machine has, less a part for the system. -->
  <property><name>yarn.nodemanager.resource.detect-hardware-capabilities</name><value>true</value></property>

  <!-- A JVM reserves far more virtual memory than it uses. Physical memory is still checked. -->
  <property><name>yarn.nodemanager.vmem-check-enabled</name><value>false</value></property>

  <property><name>yarn.nodemanager.aux-services</name><value>mapreduce_shuffle</value></property>
</configuration>
