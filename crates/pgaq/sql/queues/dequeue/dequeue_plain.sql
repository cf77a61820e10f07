-- The short way out, for one message of a plain queue. It saves nearly half of a dequeue's cost.
-- It gives null for anything unusual, an empty queue included; pgaq_gate.take then looks properly.
create or replace function pgaq_gate.dequeue_plain(
  queue text, caller pgaq_definer.caller default current_user
) returns pgaq.message[]
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  queue_id int;
  table_id int;
  the_lane int;
  max_attempts int;
  history interval;
  has_flow_control boolean;
  saved_window text;
  taken pgaq.message[];
begin
  select q.id, q.table_id, q.plain_out, q.max_attempts, q.history, q.has_flow_control,
    pgaq_private.saved_window(q.plain_out)
  into queue_id, table_id, the_lane, max_attempts, history, has_flow_control, saved_window
  from pgaq_private.queues q
  where q.name = queue and pgaq_private.is_surely_current(q.xmax)
    and pgaq_private.role_may(caller, q.rights, 'dequeue');

  if saved_window <> '' then
    taken := pgaq_store.take_next(
      table_id, the_lane, max_attempts, saved_window::pgaq_private.window, queue_id, history);
  elsif the_lane is not null and saved_window is null then
    taken := pgaq_store.take_first(table_id, the_lane, max_attempts, queue_id, history);
  elsif has_flow_control then
    select pgaq_store.take_next_in_place(q) into taken from pgaq_private.queues q
    where q.id = queue_id and pgaq_private.limits_running(q) and q.lane is not null;
  end if;

  -- A message that was locked but not removed is taken by its id. A fresh look might find an
  -- earlier one by now, and leave this one locked and undelivered. That call counts as the owner's,
  -- which is safe because the caller's right has been checked.
  if (taken[1]).attempt is null then
    return case when taken is not null
      then pgaq_gate.take(queue, 'remove', 1, null, (taken[1]).id, null, null) end;
  end if;
  return taken;
end $$;
