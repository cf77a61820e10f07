create or replace function pgaq.switch_ring(name text, write_to text)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(pgaq_private.open_ring(name, 'manage'));
begin
  if write_to is null or write_to not in ('main', 'alternate') then
    raise exception 'ring "%" cannot write to "%"', name, write_to
      using errcode = 'AQ006', hint = 'Use main or alternate.';
  elsif write_to = 'alternate' and r.alternate_tablespace is null then
    raise exception 'ring "%" has no alternate table', name
      using errcode = 'AQ016', hint = 'Create it with an alternate_tablespace.';
  end if;
  perform setval(r.switched, (write_to = 'alternate')::int);
end $$;

comment on function pgaq.switch_ring is $doc$
Sends a ring's writes to its `main` or its `alternate` tablespace.

It takes effect at once, and a rollback does not undo it. Readers see one ordered stream either way.
Needs the `manage` right. Raises `AQ016` if the ring has no alternate tablespace.
$doc$;
