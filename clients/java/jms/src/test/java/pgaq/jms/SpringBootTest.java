package pgaq.jms;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import com.zaxxer.hikari.HikariDataSource;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.JmsListenerEndpointRegistry;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.transaction.support.TransactionTemplate;

/** One application with nothing but a data source configured. It has more listeners than its pool has connections. */
class SpringBootTest extends JmsCase {
    private static final int POOL_SIZE = 3;
    private static final int CONSUMERS_EACH = 4;
    private static ConfigurableApplicationContext application;
    private static JmsTemplate jms;

    @EnableAutoConfiguration
    static class Shop {
        private final JdbcTemplate jdbc;
        private final AtomicInteger calls = new AtomicInteger();

        Shop(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @JmsListener(id = "orders", destination = "boot_orders")
        @SendTo("boot_receipts")
        public String order(String order) throws JMSException {
            jdbc.update("insert into boot_orders values (?)", order);
            switch (order) {
                case "throws" -> throw new IllegalStateException("out of stock");
                case "jms" -> throw new JMSException("unreadable");
                case "twice" -> jdbc.update("insert into boot_orders values (?)", order);
                default -> { }
            }
            return order;
        }

        @JmsListener(id = "other", destination = "boot_other")
        @JmsListener(destination = "boot_other")
        @JmsListener(destination = "boot_other")
        public void other(Message message) {
            calls.incrementAndGet();
        }
    }

    @BeforeAll
    static void startApplication() throws SQLException {
        sql("create table boot_orders (text text unique deferrable initially deferred)");
        sql("select pgaq.create_queue(name, max_attempts => 3) "
                + "from unnest('{boot_orders, boot_receipts, boot_other, boot_sent}'::text[]) name");
        application = new SpringApplicationBuilder(Shop.class).properties(
                "spring.datasource.url=" + TestDatabase.unpooled("boot").getUrl(),
                "spring.datasource.username=" + TestDatabase.OWNER,
                "spring.datasource.password=" + TestDatabase.PASSWORD,
                "spring.datasource.hikari.maximum-pool-size=" + POOL_SIZE,
                "spring.jms.listener.concurrency=" + CONSUMERS_EACH,
                "spring.jms.listener.min-concurrency=" + CONSUMERS_EACH,
                "spring.jms.listener.max-concurrency=" + CONSUMERS_EACH,
                // Neither a message nor a stop may have to wait for these.
                "spring.jms.listener.receive-timeout=1h", "pgaq.jms.poll-interval=1h",
                "spring.main.banner-mode=off", "logging.level.root=error").run();
        jms = application.getBean(JmsTemplate.class);
    }

    @AfterAll
    static void stopApplication() {
        if (application != null) {
            application.close();
        }
    }

    private static DefaultMessageListenerContainer container(String id) {
        return assertInstanceOf(PgaqListenerContainer.class,
                application.getBean(JmsListenerEndpointRegistry.class).getListenerContainer(id));
    }

    @Test
    void aListenerThatFailsIsRetriedAndSetAsideWithItsWritesAndRepliesUndone() throws Exception {
        List.of("throws", "jms", "twice", "good").forEach(order -> jms.convertAndSend("boot_orders", order));
        await("3 java.lang.IllegalStateException: out of stock", () -> SpringCase.death("boot_orders", "throws"));
        await("3 jakarta.jms.JMSException: unreadable", () -> SpringCase.death("boot_orders", "jms"));
        await("3 org.postgresql.util.PSQLException: ERROR: duplicate key value violates unique constraint "
                + "\"boot_orders_text_key\"", () -> SpringCase.death("boot_orders", "twice"));
        await("good", () -> SpringCase.waiting("boot_receipts"));
        assertEquals("good", sql("select string_agg(text, ' ') from boot_orders"));
    }

    @Test
    void theTemplateSendsInTheCallersTransactionOrElseAtOnce() throws Exception {
        application.getBean(TransactionTemplate.class).executeWithoutResult(status -> {
            jms.convertAndSend("boot_sent", "undone");
            assertEquals(1, application.getBean(JdbcTemplate.class)
                    .queryForObject("select count(*) from pgaq.messages('boot_sent')", Integer.class));
            status.setRollbackOnly();
        });
        jms.convertAndSend("boot_sent", "alone");
        assertEquals("alone", SpringCase.waiting("boot_sent"));
    }

    @Test
    void idleListenersLeaveThePoolAllButOneConnectionAndHoldNoTransaction() throws Exception {
        await(CONSUMERS_EACH, container("orders")::getActiveConsumerCount);
        HikariDataSource pool = application.getBean(HikariDataSource.class);
        await(1, pool.getHikariPoolMXBean()::getActiveConnections);
        try (Connection first = pool.getConnection(); Connection second = pool.getConnection()) {
            assertEquals(List.of(true, true), List.of(first.getAutoCommit(), second.getAutoCommit()));
            await("0", () -> sql("select count(xact_start) from pg_stat_activity "
                    + "where datname = current_database() and application_name = 'boot'"));
        }
    }

    @Test
    void toStopOneListenerLeavesTheOthersRunning() throws Exception {
        container("other").stop();
        jms.convertAndSend("boot_other", "hello");
        await(1, application.getBean(Shop.class).calls::get);
        container("other").start();
    }
}
