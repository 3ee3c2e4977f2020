<?xml version="1.0" encoding="UTF-8"?>
<schema name="foodhunter" version="1.7">
  <uniqueKey>id</uniqueKey>

  <!-- Nothing is stored: ids and the bookmark are read from docValues. -->
  <field name="id" type="string" indexed="true" stored="false" required="true"/>
  <field name="place" type="string" indexed="true" stored="false" docValues="false"/>
  <field name="terms" type="terms" indexed="true" stored="false" omitPositions="true"/>
  <field name="epoch" type="string" indexed="false" stored="false"/>
  <field name="revision" type="long" indexed="false" stored="false"/>
  <field name="_version_" type="long" indexed="false" stored="false"/>

  <fieldType name="string" class="solr.StrField"/>
  <fieldType name="long" class="solr.LongPointField"/>
  <!-- Terms arrive folded and stemmed, from retrieval/keyword/analysis.py. -->
  <fieldType name="terms" class="solr.TextField">
    <analyzer>
      <tokenizer name="whitespace"/>
    </analyzer>
  </fieldType>
</schema>
