<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>pgaq</groupId>
    <artifactId>pgaq-java</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>pgaq-jms-javax</artifactId>
  <description>A JMS 2.0 (javax.jms) provider for pgaq</description>

  <properties>
    <jms.version>2.0</jms.version>
    <spring.version>5.3.31</spring.version>
    <spring-boot.version>2.7.18</spring-boot.version>
    <copy>${project.build.directory}/generated-sources/javax</copy>
    <checkstyle.skip>true</checkstyle.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>javax.jms</groupId>
      <artifactId>javax.jms-api</artifactId>
      <version>2.0.1</version>
    </dependency>
    <!-- An application that has Spring gets the classes that need it. -->
    <dependency>
      <groupId>org.springframework</groupId>
      <artifactId>spring-jms</artifactId>
      <version>${spring.version}</version>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.springframework</groupId>
      <artifactId>spring-jdbc</artifactId>
      <version>${spring.version}</version>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-autoconfigure</artifactId>
      <version>${spring-boot.version}</version>
      <optional>true</optional>
    </dependency>
    <!-- Spring's classes name its annotations, and javac warns without them. -->
    <dependency>
      <groupId>com.google.code.findbugs</groupId>
      <artifactId>jsr305</artifactId>
      <version>3.0.2</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <!-- The two APIs differ only in their package, so the source is a copy of pgaq-jms's. -->
  <build>
    <sourceDirectory>${copy}/main/java</sourceDirectory>
    <testSourceDirectory>${copy}/test/java</testSourceDirectory>
    <resources>
      <resource>
        <directory>../jms/src/main/resources</directory>
        <filtering>true</filtering>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.1.0</version>
        <executions>
          <execution>
            <phase>generate-sources</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <sync todir="${copy}">
                  <fileset dir="../jms/src">
                    <include name="main/java/**"/>
                    <include name="test/java/**/JmsCase.java"/>
                    <include name="test/java/**/TestDatabase.java"/>
                    <include name="test/java/**/BasicsTest.java"/>
                    <include name="test/java/**/Spring*.java"/>
                  </fileset>
                </sync>
                <replace dir="${copy}" token="jakarta.jms" value="javax.jms" encoding="UTF-8"/>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
