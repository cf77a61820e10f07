-- The settings of a queue that is a ring. No resize can change them before this transaction ends.
create or replace function pgaq_private.ring_of(q pgaq_private.queues)
returns pgaq_private.rings language plpgsql as $$
declare
  has_old_snapshot constant boolean := not pgaq_private.reads_committed();
  r pgaq_private.rings;
begin
  if has_old_snapshot then  -- see pgaq_private.snapshot_holders
    perform pg_advisory_xact_lock_shared(pgaq_private.lock_class('ring_snapshot'), 0);
  end if;
  perform pg_advisory_xact_lock_shared(pgaq_private.lock_class('ring'), q.id);

  select * into r from pgaq_private.rings where id = q.id;
  if not found then
    raise exception 'ring "%" has been dropped', q.name
      using errcode = 'AQ001', hint = 'pgaq.create_ring makes one.';
  elsif has_old_snapshot then
    perform pgaq_private.require_ring_not_dropped(r);
  end if;
  return r;
end $$;

-- The same for one who moves readers, and so must see where they are now.
create or replace function pgaq_private.ring_to_move(q pgaq_private.queues)
returns pgaq_private.rings language plpgsql as $$
begin
  if not pgaq_private.reads_committed() then
    raise exception 'ring "%": moving a reader needs READ COMMITTED', q.name
      using errcode = 'AQ018', hint = 'An older snapshot cannot tell a late commit from a '
        'rollback. Writing works at any level.';
  end if;
  return pgaq_private.ring_of(q);
end $$;

-- The same for a writer at any isolation level.
create or replace function pgaq_private.ring_to_write(q pgaq_private.queues)
returns pgaq_private.rings language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
begin
  if not pgaq_private.reads_committed() then
    perform pgaq_private.require_current_ring(r);
  end if;
  return r;
end $$;
