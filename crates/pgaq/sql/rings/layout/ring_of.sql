-- A queue's ring, which no resize can change before this transaction ends.
create or replace function pgaq_private.ring_of(q pgaq_private.queues) returns pgaq_private.rings
language plpgsql as $$
declare
  r pgaq_private.rings;
begin
  perform pg_advisory_xact_lock_shared(pgaq_private.lock_class('ring'), q.id);
  select * into r from pgaq_private.rings where id = q.id;
  if found then
    return r;
  elsif q.kind = 'ring' then
    raise exception 'ring "%" has been dropped', q.name using errcode = 'AQ001', hint = 'pgaq.create_ring makes one.';
  end if;
  raise exception 'queue "%" is not a ring', q.name using errcode = 'AQ016', hint = 'pgaq.ring_status() lists the rings.';
end $$;

-- The same for one who moves readers, and so must see where they are now.
create or replace function pgaq_private.ring_to_move(q pgaq_private.queues) returns pgaq_private.rings
language plpgsql as $$
begin
  if not pgaq_private.reads_committed() then
    raise exception 'ring "%": moving a reader needs READ COMMITTED', q.name
      using errcode = 'AQ018', hint = 'An older snapshot cannot tell a late commit from a rollback. Writing works at any level.';
  end if;
  return pgaq_private.ring_of(q);
end $$;

-- One ring by name, or all that match a LIKE pattern and on which the caller has the right.
create or replace function pgaq_private.rings_named(ring text, pattern text, privilege text) returns setof pgaq_private.queues
language plpgsql as $$
declare
  q pgaq_private.queues;
begin
  if ring is null then
    return query select * from pgaq_private.queues g
      where g.kind = 'ring' and g.name like coalesce(pattern, '%') and pgaq_private.may(g.rights, privilege) order by g.name;
  elsif pattern is not null then
    raise exception 'ring "%" was named along with a pattern', ring using errcode = 'AQ006', hint = 'Give one or the other.';
  else
    q := pgaq_private.open_queue(ring, privilege);
    perform pgaq_private.ring_of(q);
    return next q;
  end if;
end $$;
