"""What the keyword and vector indexes share on Apache Solr, standalone or SolrCloud."""
