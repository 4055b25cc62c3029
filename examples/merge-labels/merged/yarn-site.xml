<?xml version="1.0"?>
<configuration>
  <property>
    <name>yarn.node-labels.enabled</name>
    <value>true</value>
  </property>
  <property>
    <name>weft.node-labels.merge.gpu</name>
    <value>a100,h100</value>
  </property>
</configuration>
