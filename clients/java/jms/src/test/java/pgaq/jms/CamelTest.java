package pgaq.jms;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.component.jms.JmsComponent;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;

class CamelTest extends SpringCase {
    @Test
    void aRouteMovesAMessageAndWritesInOneTransaction() throws Exception {
        String shipped = queue().getQueueName();
        JmsComponent jms = JmsComponent.jmsComponentTransacted(
                factory, new DataSourceTransactionManager(TestDatabase.POOL));
        jms.getConfiguration().setCacheLevelName("CACHE_CONSUMER");
        CamelContext camel = new DefaultCamelContext();
        try {
            camel.addComponent("jms", jms);
            RouteBuilder.addRoutes(camel, route -> route.from("jms:" + queue).to("jms:" + shipped).process(exchange -> {
                String order = exchange.getMessage().getBody(String.class);
                write(TestDatabase.POOL, order);
                if ("bad".equals(order)) {
                    throw new IllegalArgumentException("no such product");
                }
            }));
            camel.start();
            send(new PgaqQueue(queue), "bad", "good");
            await("3 the session was rolled back", () -> death(queue, "bad"));
            await("", () -> waiting(queue));
        } finally {
            camel.stop();
        }
        assertEquals(List.of("good", "good"), List.of(written(), waiting(shipped)));
    }
}
