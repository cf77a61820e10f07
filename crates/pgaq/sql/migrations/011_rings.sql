-- The highest max_message_bytes that the ring has had, and so the most that one of its messages
-- can have. Most batches are known to fit in memory by this alone.
alter table pgaq_private.rings add largest_message_bytes int not null default 32768;
update pgaq_private.rings set largest_message_bytes = max_message_bytes
where max_message_bytes > largest_message_bytes;

-- Notes a transaction's reads after its first; see rings/failure/reads.sql.
alter table pgaq_private.ring_readers add later_tries regclass;
do $$
declare
  reader record;
  counter text;
begin
  for reader in select ring_id, lane from pgaq_private.ring_readers loop
    counter := format('pgaq_store.r%s_later_tries_%s', reader.ring_id, reader.lane);
    execute format('create sequence %s minvalue 0', counter);
    update pgaq_private.ring_readers set later_tries = counter::regclass where lane = reader.lane;
  end loop;
end $$;
alter table pgaq_private.ring_readers alter later_tries set not null;

-- Which snapshots were open when the writers entered a segment; see rings/recycle/snapshots.sql.
create table pgaq_private.ring_censuses (
  ring_id int not null references pgaq_private.rings on delete cascade,
  taken_at bigint not null,        -- a position
  ring_version text not null,      -- the xmin of the ring's row
  unread int8multirange not null,  -- what a snapshot that it does not list can see as unread
  snapshots jsonb not null         -- the same for each that it lists
);
alter table pgaq_private.ring_censuses replica identity full;
create index on pgaq_private.ring_censuses (ring_id, taken_at);
