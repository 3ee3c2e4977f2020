<?xml version="1.0" encoding="UTF-8"?>
<config>
  <luceneMatchVersion>10.0</luceneMatchVersion>
  <schemaFactory class="ClassicIndexSchemaFactory"/>

  <updateHandler class="solr.DirectUpdateHandler2">
    <!-- Updates commit softly, so after a crash Solr replays them from this log. -->
    <updateLog>
      <!-- Old logs hold erased words: keep few. LOGS_KEPT in collection.py must match. -->
      <int name="maxNumLogsToKeep">2</int>
    </updateLog>
    <autoCommit>
      <maxTime>15000</maxTime>
      <openSearcher>false</openSearcher>
    </autoCommit>
  </updateHandler>

  <!-- No caches: every new review opens a new searcher, which would empty them. -->
  <requestHandler name="/select" class="solr.SearchHandler"/>
</config>
