-- Any number of daemons may offer the same ticks: the row's lock and done_until let each through once.
create or replace function pgaq.fire_schedule(
  id int, revision int, ticks timestamptz[], until timestamptz, next_tick timestamptz, error text default null
) returns int language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  s pgaq_private.schedules;
  queue text;
  m pgaq.new_message;
  tick timestamptz;
  messages pgaq.new_message[] := '{}'::pgaq.new_message[];
begin
  select q.name into queue from pgaq_private.schedules sc join pgaq_private.queues q on q.id = sc.queue_id where sc.id = id;
  perform pgaq_private.open_queue(queue, 'manage') where found;
  select * into s from pgaq_private.schedules sc
  where sc.id = id and sc.revision = revision and sc.enabled and (until between sc.done_until and clock_timestamp() or error is not null)
  for no key update skip locked;
  if not found then
    return 0;
  end if;

  if error is null then
    select s.payload, s.priority, s.expiration, s.correlation, s.key into m.payload, m.priority, m.expiration, m.correlation, m.key;
    for tick in select distinct t from unnest(ticks) t where t > s.done_until and t <= until order by t loop
      m.headers := coalesce(s.headers, '{}')
        || jsonb_build_object('schedule', s.name, 'tick', to_char(tick at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"'));
      messages := messages || m;
      s.last_tick := tick;
    end loop;
    begin
      perform pgaq_gate.put(queue, messages, null, null, '0', typed => true) where messages <> '{}';
      update pgaq_private.schedules sc
      set done_until = until, last_tick = s.last_tick, next_tick = next_tick, last_error = null where sc.id = id;
      return cardinality(messages);
    exception when others then  -- a stopped queue or a full ring: the ticks stay due
      error := sqlerrm;
    end;
  end if;
  update pgaq_private.schedules sc set last_error = error where sc.id = id and sc.last_error is distinct from error;
  return 0;
end $$;
comment on function pgaq.fire_schedule is 'For the daemon: enqueues those of these ticks that no one has yet, and says how many';
