-- What each reader has not read and is not dead: at most `max_rows` for each.
create or replace function pgaq_private.ring_messages(
  q pgaq_private.queues, max_rows int, only_id bigint default null
) returns table (
  consumer text, address text, addressee text, message pgaq.message, state text, failures int
) language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
begin
  return query
    select c.name, c.address, c.addressee, pgaq_private.with_attempt(m, failed + 1),
      pgaq_private.ring_message_state(), failed
    from pgaq_private.consumers_of(q) c,
      pgaq_private.ring_progress(q, r, c.lane) p,
      pgaq_private.ring_scan(r, c.lane, p.live, max_rows, only_id) m,
      pgaq_private.ring_failures(p.unread, p.tries, p.dead_run, m.receipt::bigint) failed;
end $$;

-- A ring has no delays, leases or dependencies, so all its live messages are in one state.
create or replace function pgaq_private.ring_message_state()
returns text language sql stable as $$
  select pgaq_private.state_of(false, false, null, null, null, false, null)
$$;
