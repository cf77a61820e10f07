create or replace function pgaq.enable_callback(
  queue text, consumer text default null, enabled boolean default true
) returns boolean language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  cb constant pgaq_private.callbacks :=
    pgaq_private.lock_callback(q, pgaq_private.consumer_named(q, consumer));
begin
  update pgaq_private.callbacks c set enabled = enable_callback.enabled
  where c.id = cb.id and c.enabled <> enable_callback.enabled;
  return cb.id is not null;
end $$;

comment on function pgaq.enable_callback is $doc$
Resumes a consumer's callback or, with `enabled => false`, pauses it.

Calls that are running finish, and messages wait. Registering it again does not end a pause.
Returns false if the consumer has no callback. Its registrar needs the `dequeue` right, and anyone
else `manage`.
$doc$;
