-- More that a search can ask for; see monitor/filters.sql.
alter type pgaq_private.search
  add attribute spellings text[],
  add attribute anywhere boolean,
  add attribute error_group text,
  add attribute original_id bigint;

-- The failed attempts at the messages that are still pending.
alter type pgaq_private.tally add attribute failures numeric;

create index on pgaq_private.failures (failed_at);

alter table pgaq_private.callbacks add enabled boolean not null default true;

-- What tells a route that moves nothing from one that has nothing to move.
alter table pgaq_private.route_progress add rejected_in_a_row bigint not null default 0;
alter table pgaq_private.routes add found_full_at timestamptz;

-- What a console saw happen in a stretch of time; see monitor/trends.sql.
create table pgaq_private.trends (
  at timestamptz not null,
  entered bigint not null,
  departed bigint not null,
  failed bigint not null,
  backlog bigint not null,  -- at its highest
  waited real not null,     -- by the oldest ready message, in seconds, at its highest
  seconds real not null,
  queue_id int not null,    -- 0 for the sum of all
  grain smallint not null,
  route text collate "C" not null,  -- empty for the queue as a whole
  login text collate "C" not null
);
alter table pgaq_private.trends replica identity full;
create index on pgaq_private.trends (queue_id, route, at);
create index on pgaq_private.trends (grain, at);
