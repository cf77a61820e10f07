-- The SQLite files that push to a queue or pull from one, as each last reported; see edges/.
create table pgaq_private.edges (
  queue_id int not null references pgaq_private.queues on delete cascade,
  direction text not null check (direction in ('push', 'pull')),
  -- The key of a route that pushes. For one that pulls, its subscriber's name, or empty.
  identity text collate "C" not null,
  consumer_id int references pgaq_private.consumers on delete cascade,
  name text collate "C",
  heard_at timestamptz not null default clock_timestamp(),
  backlog bigint,
  last_error text,
  divergence text,
  divergence_heard_at timestamptz,
  -- Pulling only: the last batch that the file has confirmed, and the parcel that follows it.
  batch bigint not null default 0,
  token uuid,
  parcel text,
  parcel_size int not null default 0,
  primary key (queue_id, direction, identity)
);
alter table pgaq_private.edges alter parcel set storage external;
