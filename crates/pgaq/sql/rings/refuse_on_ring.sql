create or replace function pgaq_private.refuse_on_ring(ring text, feature text)
returns void language plpgsql as $$
begin
  raise exception 'ring "%" does not support %', ring, feature
    using errcode = 'AQ016', hint = 'A ring gives every reader every message, in order, through '
      'pgaq.dequeue. For more, use a queue.';
end $$;
