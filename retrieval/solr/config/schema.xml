<?xml version="1.0" encoding="UTF-8"?>
<schema name="foodhunter" version="1.7">
  <uniqueKey>id</uniqueKey>

  <!-- Nothing is stored: what is read back comes from docValues. -->
  <field name="id" type="string" indexed="true" stored="false" required="true"/>
  <field name="place" type="string" indexed="true" stored="false" docValues="false"/>
  <field name="epoch" type="string" indexed="false" stored="false"/>
  <field name="revision" type="long" indexed="false" stored="false"/>
  <field name="_version_" type="long" indexed="false" stored="false"/>

  <!-- The keyword collection: one document a review. -->
  <field name="terms" type="terms" indexed="true" stored="false" omitPositions="true"/>

  <!-- The vector collection: one document a sentence. -->
  <field name="review" type="long" indexed="true" stored="false"/>
  <field name="side" type="string" indexed="true" stored="false" docValues="false" multiValued="true"/>
  <field name="vector" type="bits" indexed="true" stored="false"/>
  <field name="code" type="string" indexed="false" stored="false"/>

  <fieldType name="string" class="solr.StrField"/>
  <fieldType name="long" class="solr.LongPointField"/>
  <!-- Terms arrive folded and stemmed, from retrieval/keyword/analysis.py. -->
  <fieldType name="terms" class="solr.TextField">
    <analyzer>
      <tokenizer name="whitespace"/>
    </analyzer>
  </fieldType>
  <!-- The bits of a code from retrieval/vectors/codes.py, on which Euclid orders as Hamming does. -->
  <fieldType name="bits" class="solr.DenseVectorField" vectorDimension="512"
             vectorEncoding="BYTE" similarityFunction="euclidean"/>
</schema>
