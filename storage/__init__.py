"""The database: schema, migrations, reads and writes."""

# A forecast whose origin is more than this many months before today's is stale.
CURRENT_MONTHS = 3
