create or replace function pgaq.feeder_mark(queue text, source text) returns bigint
language sql as $$ select source_seq from pgaq.feeder_marks(queue, coalesce(feeder_mark.source, '')) $$;
comment on function pgaq.feeder_mark is 'The last source_seq that a feeder has committed, or null';
