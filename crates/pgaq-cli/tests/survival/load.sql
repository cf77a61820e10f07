-- The queues of the load, and the ledger that its transactions write beside their messages.
create table sent (n bigint not null);
create table handled (turn bigint generated always as identity, sink text not null, n bigint not null);

select pgaq.create_queue('plain', max_attempts => 4);
select pgaq.create_queue('topic', multiple_consumers => true, max_attempts => 4);
select pgaq.subscribe('topic', name) from unnest('{keyed,leased,worker}'::text[]) name;
select pgaq.create_ring('ring', :capacity, multiple_consumers => true, max_attempts => 4);
select pgaq.subscribe('ring', 'reader');

select pgaq.create_queue('topic_copy', max_attempts => 4);
select pgaq.create_ring('ring_copy', :capacity, max_attempts => 4);

-- The rings begin near the end of a segment of 256, so that even a short run enters the next.
select setval(head, 230) from pgaq_private.rings where name like 'ring%';
update pgaq_private.rings set first_position = 231 where name like 'ring%';
update pgaq_private.ring_readers set unread = '{[231,)}'
where ring_id in (select id from pgaq_private.rings where name like 'ring%');
