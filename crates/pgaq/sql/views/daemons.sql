create or replace view pgaq.daemons as select name, seen_at from pgaq_gate.daemons();

comment on view pgaq.daemons is $doc$
The daemons that were heard from in the last day, and when.
$doc$;
