create or replace view pgaq.links as
select * from pgaq_gate.links();

comment on view pgaq.links is $doc$
The other databases that routes can lead to.

`checked_at` is when a daemon last looked through the link, and `last_error` is why that failed, or
null. The owner of pgaq sees every link; another role sees those used by the queues that it manages.
$doc$;
