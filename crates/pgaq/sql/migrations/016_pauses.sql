-- The times until which consumers are given nothing; see pgaq.pause_queue. Each call adds a row, so
-- that workers who all meet one "retry after" do not wait for each other.
create table pgaq_private.pauses (
  queue_id int not null references pgaq_private.queues on delete cascade,
  consumer_id int references pgaq_private.consumers on delete cascade,  -- null: every consumer
  until timestamptz not null
);
alter table pgaq_private.pauses replica identity full;
create index on pgaq_private.pauses (queue_id, until);
