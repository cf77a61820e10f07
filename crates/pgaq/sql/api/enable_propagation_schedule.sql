create or replace function pgaq.enable_propagation_schedule(
  queue text, link text default null, to_queue text default null, to_consumer text default null
) returns boolean language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.switch_schedule(queue, link, to_queue, to_consumer, enable => true)
$$;

comment on function pgaq.enable_propagation_schedule is $doc$
Lets the routes of a disabled propagation schedule run again, in its windows.

The parameters name the schedule as they did for `schedule_propagation`. It returns false if the
schedule was enabled already.

It needs the `manage` right on `queue`, and raises `AQ107` if there is no such schedule.
$doc$;
