create or replace function pgaq.drop_abandoned()
returns int language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  return pgaq_private.sweep_temporaries();
end $$;

comment on function pgaq.drop_abandoned is $doc$
Drops up to 20 temporary queues and subscribers whose connections have ended, and says how many.

The daemon and the JMS provider do this for you. Any role with a right on some queue may call it.
$doc$;
