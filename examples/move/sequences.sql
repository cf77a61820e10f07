-- Prints statements that give each sequence of another database the value that it has in this one.
--
--   psql -XAtq "$OLD" -f sequences.sql | psql -Xq -v ON_ERROR_STOP=1 -o /dev/null "$NEW"
\set ON_ERROR_STOP on
select format(
  $$select format('select setval(%%L, %%s, %%L);', %L, last_value, is_called) from %1$s$$,
  format('%I.%I', schemaname, sequencename))
from pg_sequences
\gexec
