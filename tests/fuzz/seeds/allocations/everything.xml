<allocations>
<defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>
<queueMaxResourcesDefault>90%</queueMaxResourcesDefault>
<queue name="staff" type="parent"><weight>2.5</weight><maxChildResources>50% memory, 20% cpu</maxChildResources></queue>
<pool name="b"><minResources>1024 mb, 2 vcores</minResources><maxResources>memory-mb=4096,vcores=4</maxResources><maxAMShare>0.5f</maxAMShare></pool>
<queue name="plan"><reservation/></queue>
<user name="ann"><maxRunningApps>2</maxRunningApps></user>
<queuePlacementPolicy>
<rule name="nestedUserQueue"><rule name="primaryGroup" create="false"/></rule>
<rule name="default" queue="b"/>
</queuePlacementPolicy>
</allocations>
