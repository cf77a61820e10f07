package reports;

import java.math.BigDecimal;

record Sale(String product, BigDecimal amount) {
}
