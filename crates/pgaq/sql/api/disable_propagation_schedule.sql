create or replace function pgaq.disable_propagation_schedule(
  queue text, link text default null, to_queue text default null, to_consumer text default null
) returns boolean language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.switch_schedule(queue, link, to_queue, to_consumer, enable => false)
$$;

comment on function pgaq.disable_propagation_schedule is $doc$
Stops the routes that a propagation schedule governs.

The parameters name the schedule as they did for `schedule_propagation`. Messages collect at the
source. It returns false if the schedule was disabled already.

It needs the `manage` right on `queue`, and raises `AQ107` if there is no such schedule.
$doc$;
