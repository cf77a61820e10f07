-- Refuses a request for no messages, or for more than a batch may hold.
create or replace function pgaq_gate.check_batch_size(queue text, batch_size int) returns void
language plpgsql stable as $$
begin
  if batch_size is null or batch_size < 1 then
    raise exception 'queue "%": batch_size is %', queue, coalesce(batch_size::text, 'null')
      using errcode = 'AQ006', hint = 'Ask for at least one message.';
  end if;
  perform pgaq_gate.check_limit(queue, 'the batch size', batch_size, 'batch_size');
end $$;
