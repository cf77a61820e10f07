create or replace function pgaq.release_temporary(queue text, consumer text default null)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  id constant int := pgaq_private.temporary_id(queue, consumer);
begin
  -- To hold it is all the right that is needed.
  if pgaq_private.holds_temporary(id) then
    perform pg_advisory_unlock_shared(pgaq_private.lock_class('temporary'), id);
    perform pgaq_private.drop_if_abandoned(id);
  end if;
end $$;

comment on function pgaq.release_temporary is $doc$
Lets go of a temporary queue, or with `consumer` of a temporary subscriber.

It is dropped unless another connection holds it. If an open transaction is using it, that is left
to `drop_abandoned`. The call does nothing if this connection does not hold it.
$doc$;
