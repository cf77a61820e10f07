-- pgaq.places: the places that this transaction has locked under a limit on running messages. A
-- transaction can always have a lock again, so without this it would use each place many times.
-- pgaq.claims: which places go with the messages that it is about to lease.

create or replace function pgaq_private.own_places()
returns bigint[] language sql stable as $$
  select coalesce(nullif(current_setting('pgaq.places', true), '')::bigint[], '{}')
$$;

create or replace function pgaq_private.save_own_places(places bigint[])
returns text language sql as $$
  select set_config('pgaq.places', places::text, true)
$$;

create or replace function pgaq_private.claims_to_lease()
returns pgaq_private.claim[] language sql stable as $$
  select coalesce(nullif(current_setting('pgaq.claims', true), '')::pgaq_private.claim[], '{}')
$$;

create or replace function pgaq_private.save_claims_to_lease(claims pgaq_private.claim[])
returns text language sql as $$
  select set_config('pgaq.claims', claims::text, true)
$$;
