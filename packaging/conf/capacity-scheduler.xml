<?xml version="1.0"?>
<!-- One queue, which has the whole cluster. See capacity-scheduler.md, in Weft's documentation. -->
<configuration>
  <property><name>yarn.scheduler.capacity.root.queues</name><value>default</value></property>
  <property><name>yarn.scheduler.capacity.root.default.capacity</name><value>100</value></property>

  <!-- The part that masters may take. Hadoop's tenth lets a small cluster run one job at a time. -->
  <property><name>yarn.scheduler.capacity.maximum-am-resource-percent</name><value>0.5</value></property>
</configuration>
