-- A dequeue's condition as pgaq's. It is tried on no messages, so that a mistake shows even while
-- the queue is empty.
create or replace function pgaq_oracle.native_condition(q pgaq_oracle.queue, written text)
returns text language plpgsql as $$
declare
  undefined_column constant text := 'SQLSTATE 42703';
  translated constant text := pgaq_oracle.translate(q.name, written, q.payload_type, 'tab');
  cause text;
begin
  perform pgaq_gate.matching(q.name, '{}', translated);
  return translated;
exception when sqlstate 'AQ017' then
  get stacked diagnostics cause = pg_exception_detail;
  if cause = undefined_column then
    perform pgaq_oracle.fail(904, sqlerrm,
      'Write priority, corrid, msgid, enq_time, retry_count or tab.user_data.field.');
  end if;
  raise;
end $$;
