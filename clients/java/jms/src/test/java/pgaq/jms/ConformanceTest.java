package pgaq.jms;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.zaxxer.hikari.HikariDataSource;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.annotation.EnableJms;
import org.springframework.jms.annotation.JmsListener;

/** Puts a {@code @JmsListener} through clients/conformance. */
class ConformanceTest {
    /** JMS has no words for these. */
    private static final String LACKS = "snooze,give_up,timeout,tasks,drain,results,cancel,round_trips";

    @Test
    void theListenerConforms() throws Exception {
        assumeTrue(System.getenv("PGAQ_TEST_URL") != null, "PGAQ_TEST_URL names no server");
        List<String> command = new ArrayList<>(
                List.of("../../conformance/run", "--modes", "transactional", "--without", LACKS, "--"));
        command.addAll(Jvm.command(Subject.class));
        Process suite = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(suite.getInputStream().readAllBytes());
        assertEquals(0, suite.waitFor(), output);
        System.out.print(output);
    }

    record Probe(int n, String act, String gate) {
    }

    @EnableJms
    static class Subject {
        private static final long POLL_MILLIS = 20;

        private final ObjectMapper json = new ObjectMapper();
        private final HikariDataSource pool = new HikariDataSource();

        Subject() {
            URI url = URI.create(System.getenv("SUBJECT_URL"));
            String[] login = url.getUserInfo().split(":", 2);
            pool.setJdbcUrl("jdbc:postgresql://%s:%d%s?%s"
                    .formatted(url.getHost(), url.getPort(), url.getPath(), url.getQuery()));
            pool.setUsername(login[0]);
            pool.setPassword(login[1]);
            pool.setMinimumIdle(0);
        }

        public static void main(String[] arguments) {
            new AnnotationConfigApplicationContext(Subject.class).registerShutdownHook();
        }

        @Bean
        PgaqListenerContainerFactory jmsListenerContainerFactory() {
            PgaqListenerContainerFactory listeners = new PgaqListenerContainerFactory();
            listeners.setConnectionFactory(new PgaqConnectionFactory(pool));
            return listeners;
        }

        @JmsListener(destination = "${SUBJECT_QUEUE}", concurrency = "${SUBJECT_CONCURRENCY}-${SUBJECT_CONCURRENCY}")
        void probe(Message message) throws JMSException, java.io.IOException, InterruptedException {
            Probe probe = json.readValue(message.getBody(String.class), Probe.class);
            int attempt = message.getIntProperty("JMSXDeliveryCount");
            System.out.println("start " + probe.n() + " " + attempt);
            new JdbcTemplate(pool).update("insert into effects (n, attempt) values (?, ?)", probe.n(), attempt);
            if ("fail".equals(probe.act())) {
                throw new IllegalStateException("probe failed");
            }
            while ("wait".equals(probe.act()) && !Files.exists(Path.of(probe.gate()))) {
                Thread.sleep(POLL_MILLIS);
            }
        }
    }
}
