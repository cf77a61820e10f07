-- Run in the database that takes the requests.
create table sales (region text not null, amount numeric not null);
insert into sales values ('north', 120.50), ('north', 79.50), ('south', 310.00);

create table reports (request_id bigint primary key, region text not null, orders bigint not null, total numeric not null);

select pgaq.create_queue('report_requests', max_attempts => 3, retry_delay => '10 seconds');
select pgaq.create_queue('report_results', multiple_consumers => true);
select pgaq.create_link('portal', :'portal');
select pgaq.propagate('report_results', 'finished_reports', link => 'portal');
