// Calls pgaq from Prisma's raw queries.
import { PrismaPg } from "@prisma/adapter-pg";
import { PrismaClient } from "./generated/index.js";

const adapter = new PrismaPg({ connectionString: process.env.DATABASE_URL });
const prisma = new PrismaClient({ adapter });

// $queryRaw cannot read a column of type void. $executeRaw reads no column.
await prisma.$executeRaw`select pgaq.alter_queue('emails', max_attempts => ${3}::int)`;

await prisma.$transaction(async (tx) => {
  // Your own writes go here, and commit with the message.
  const payload = JSON.stringify({ order: 42 });
  const [{ id }] = await tx.$queryRaw`select pgaq.enqueue('emails', ${payload}::jsonb) as id`;
  console.log(`sent message ${id}`);
});

await prisma.$disconnect();
