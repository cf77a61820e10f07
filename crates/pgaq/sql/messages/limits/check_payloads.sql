-- Checks each of a batch's payloads that could be past a limit, and gives the size of the largest.
create or replace function pgaq_private.check_payloads(queue text, payloads jsonb[])
returns int language plpgsql as $$
declare
  batch record;
begin
  select max(pg_column_size(payload)) as largest, count(payload) < count(*) as has_null
  into batch from (select unnest(payloads) as payload) given;
  if batch.has_null then
    perform pgaq_gate.refuse_null_payload(queue);
  elsif not pgaq_private.is_small_size(batch.largest) then
    perform pgaq_private.check_content(queue, payload, null, null, null)
    from (select unnest(payloads) as payload) given where not pgaq_private.is_small(payload);
  end if;
  return batch.largest;
end $$;
