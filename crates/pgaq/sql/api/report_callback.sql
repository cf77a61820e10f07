-- The daemon reports again at its next round, so a row that someone has locked is skipped.
create or replace function pgaq.report_callback(id int, error text)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  cb pgaq_private.callbacks;
begin
  select c.* into cb
  from pgaq_private.callbacks c join pgaq_private.queues q on q.id = c.queue_id
  where c.id = report_callback.id and pgaq_private.may(q.rights, 'manage')
  for no key update of c skip locked;
  if found and cb.last_error is distinct from error then
    update pgaq_private.callbacks c set last_error = error where c.id = cb.id;
  end if;
end $$;

comment on function pgaq.report_callback is $doc$
For the daemon: says why a callback cannot be run or, with a null `error`, that it can.

The view `callbacks` shows it as `last_error`. Does nothing without the `manage` right.
$doc$;
