"""SQL, the only truth: tables, migrations and queries. Also the files that go in and out."""
