create or replace function pgaq.enqueue_messages(
  queue text, messages pgaq.new_message[], source text default null, source_seq bigint default null, wait interval default '0'
) returns setof bigint language plpgsql as $$
declare
  ids constant bigint[] := pgaq_gate.conform_and_put(queue, messages, source, source_seq, wait);
begin
  return query select unnest(ids);
end $$;
comment on function pgaq.enqueue_messages is 'Adds messages that each have their own properties; a null id stands for a duplicate';
