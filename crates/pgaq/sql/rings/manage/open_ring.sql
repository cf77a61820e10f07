-- As pgaq_private.open_queue, for the functions that serve rings alone.
create or replace function pgaq_private.open_ring(name text, privilege text)
returns pgaq_private.queues language plpgsql stable as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, privilege);
begin
  if not exists (select from pgaq_private.rings where id = q.id) then
    raise exception 'queue "%" is not a ring', q.name
      using errcode = 'AQ016', hint = 'pgaq.ring_status() lists the rings.';
  end if;
  return q;
end $$;

-- One ring by name, or all that match a LIKE pattern and on which the caller has the right.
create or replace function pgaq_private.rings_named(ring text, pattern text, privilege text)
returns setof pgaq_private.queues language plpgsql as $$
begin
  if ring is null then
    return query
      select q.* from pgaq_private.rings r join pgaq_private.queues q using (id)
      where q.name like coalesce(pattern, '%') and pgaq_private.may(q.rights, privilege)
      order by q.name;
  elsif pattern is not null then
    raise exception 'ring "%" was named along with a pattern', ring
      using errcode = 'AQ006', hint = 'Give one or the other.';
  else
    return next pgaq_private.open_ring(ring, privilege);
  end if;
end $$;

-- The rings that a hold or a release is for. Naming none does not mean all of them. Of a group, it
-- leaves out those that lack the reader.
create or replace function pgaq_private.rings_to_hold(ring text, pattern text, consumer text)
returns setof pgaq_private.queues language plpgsql as $$
begin
  if ring is null and pattern is null then
    raise exception 'no ring was named'
      using errcode = 'AQ006', hint = 'Give a name, or a LIKE pattern: ''%'' means every ring.';
  end if;
  return query
    select * from pgaq_private.rings_named(ring, pattern, 'manage') q
    where ring is not null or consumer is null
      or exists (select from pgaq_private.consumers_of(q) c where c.name = consumer);
end $$;
