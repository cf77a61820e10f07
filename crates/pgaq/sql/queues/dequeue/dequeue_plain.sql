-- The short way out, for one message of a plain queue. It saves nearly half of a dequeue's cost.
-- It gives null for anything unusual, an empty queue included; pgaq_gate.take then looks properly.
create or replace function pgaq_gate.dequeue_plain(
  queue text, caller pgaq_definer.caller default current_user
) returns pgaq.message[]
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q record;
  taken pgaq.message[];
begin
  select id, table_id, plain_out as lane, max_attempts, history, has_flow_control,
    pgaq_private.saved_window(plain_out) as saved_window
  into q from pgaq_private.queues
  where name = queue and pgaq_private.is_surely_current(xmax)
    and pgaq_private.role_may(caller, rights, 'dequeue');

  if q.saved_window <> '' then
    taken := pgaq_store.take_next(
      q.table_id, q.lane, q.max_attempts, q.saved_window::pgaq_private.window, q.id, q.history);
  elsif q.lane is not null and q.saved_window is null and pgaq_private.has_many_cursors() then
    taken := pgaq_store.take_first(q.table_id, q.lane, q.max_attempts, q.id, q.history);
  elsif q.has_flow_control then
    select pgaq_store.take_next_in_place(s) into taken from pgaq_private.queues s
    where s.id = q.id and pgaq_private.limits_running(s) and s.lane is not null;
  end if;

  -- A message that was locked but not removed is taken by its id. A fresh look might find an
  -- earlier one by now, and leave this one locked and undelivered. That call counts as the owner's,
  -- which is safe because the caller's right has been checked.
  if (taken[1]).attempt is null and taken is not null then
    return pgaq_gate.take(queue, 'remove', 1, null, (taken[1]).id, null, null);
  end if;
  return taken;
end $$;
