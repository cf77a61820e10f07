-- For a daemon: asks each schedule whose window has closed for its next one. A schedule whose
-- expression fails keeps its closed window and is asked again; its routes show the error.
create or replace function pgaq_gate.open_next_windows()
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  closed pgaq_private.route_schedules;
begin
  for closed in
    select s.*
    from pgaq_private.route_schedules s join pgaq_private.queues q on q.id = s.queue_id
    where s.enabled and s.next_window is not null
      and s.window_start + s.duration <= clock_timestamp()
      and pgaq_private.may(q.rights, 'manage')
    for no key update of s skip locked
  loop
    begin
      update pgaq_private.route_schedules set window_start = pgaq_private.next_window(closed)
      where id = closed.id;
    exception when others then
      update pgaq_private.routes r
      set last_error = 'the next window cannot be worked out: ' || sqlerrm,
        last_error_at = clock_timestamp()
      where r.queue_id = closed.queue_id and (pgaq_private.schedule_of(r)).id = closed.id;
    end;
  end loop;
end $$;
