<?xml version="1.0"?>
<allocations>
  <queue name="etl">
    <weight>3</weight>
  </queue>
  <queue name="adhoc">
    <weight>1</weight>
  </queue>
</allocations>
