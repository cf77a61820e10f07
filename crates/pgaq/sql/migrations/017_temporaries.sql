-- The queues and subscribers that last only while some connection holds them; see temporaries/.
create table pgaq_private.temporaries (
  id int generated always as identity primary key,
  queue_id int not null references pgaq_private.queues on delete cascade,
  consumer_id int unique references pgaq_private.consumers on delete cascade  -- null: the queue
);
create index on pgaq_private.temporaries (queue_id);

-- JMS knows a durable subscription by its name and client id, whatever its topic.
create table pgaq_private.jms_subscriptions (
  consumer_id int primary key references pgaq_private.consumers on delete cascade,
  name text collate "C" not null,
  client_id text collate "C",
  shared boolean not null,
  selector text,
  no_local boolean not null
);
create unique index on pgaq_private.jms_subscriptions (name, coalesce(client_id, ''));
