-- A message that a search has found to be in turn; see pgaq_store.next_page.
create type pgaq_private.candidate as (
  tid tid,
  id bigint,
  pos numeric,
  key text collate "C",
  is_marked boolean
);

-- A page of such a search, and how it goes on.
create type pgaq_private.page as (
  candidates pgaq_private.candidate[],
  rest nummultirange,       -- the positions that are still to be read
  unchecked nummultirange,  -- those that the cursor knows as blocked, until that is checked
  size int                  -- how many rows the next page reads
);

-- Keys whose first message left before its time; see queues/cursor/sleeping_keys.sql.
create table pgaq_private.key_wakeups (
  lane int not null,
  key text collate "C",  -- null stands for every key of the lane
  txid bigint not null default txid_current()
);
alter table pgaq_private.key_wakeups replica identity full;
create index on pgaq_private.key_wakeups (lane, txid);

-- What an old snapshot must not overlook; see queues/announcements.sql. Both columns hold single
-- numbers. They are ranges because an exclusion constraint can compare those.
create unlogged table pgaq_private.announcements (
  writer int8range not null,
  subject int8range not null,
  exclude using gist (writer with &&, subject with &&)
);

-- A parent that was not found under an old snapshot has the parent_queue_id 0, and this is the
-- transaction that sought it.
alter table pgaq_private.dependencies add sought_by bigint;
create index dependencies_unplaced on pgaq_private.dependencies (sought_by)
  where sought_by is not null and not lost;
create index dependencies_lost on pgaq_private.dependencies (message_id) where lost;

-- These lead from a lane that holds rows to its queue.
create index queues_by_lane on pgaq_private.queues (lane);
create index consumers_by_lane on pgaq_private.consumers (lane);

-- This finds the few queues that hold dead letters among many.
create index queues_taking_dead on pgaq_private.queues (table_id) where takes_dead;

-- Messages that are leased or wait for a retry, apart from those that are merely delayed.
do $$
declare
  deliveries record;
begin
  for deliveries in
    -- PostgreSQL names the other tables' indexes, as it does when it copies them for a new table.
    select c.oid::regclass as name, s.spcname,
      case c.relname when 't1_deliveries' then 't1_tried' end as index
    from pg_class c left join pg_tablespace s on s.oid = c.reltablespace
    where c.reloftype = 'pgaq_private.delivery'::regtype
  loop
    execute format('create index %s on %s (track, failures) %s where failures > 0',
      deliveries.index, deliveries.name, 'tablespace ' || quote_ident(deliveries.spcname));
  end loop;
end $$;
