create or replace function pgaq_private.open_route(
  route uuid, privilege text, out q pgaq_private.queues, out c pgaq_private.consumers, out r pgaq_private.routes
) language plpgsql stable as $$
begin
  select * into r from pgaq_private.routes where key = route;
  if not found then
    raise exception 'the route has been dropped' using errcode = 'AQ103', hint = 'pgaq.propagations lists those that are left.';
  end if;
  select * into c from pgaq_private.consumers where id = r.id;
  q := pgaq_private.open_queue((select name from pgaq_private.queues where id = r.queue_id), privilege);
end $$;

-- Settings for a transaction at either end of a handover: it is durable before the other end
-- hears of it, and a daemon that hangs or vanishes lets go of its locks.
create or replace function pgaq_private.begin_handover() returns void
language plpgsql as $$
begin
  if current_setting('synchronous_commit') in ('off', 'local') then
    perform set_config('synchronous_commit', 'on', true);
  end if;
  perform set_config('idle_in_transaction_session_timeout', '1min', true);
end $$;
