// Gives $TASK to a Flue agent whose shell is this machine's, in $CHECKOUT.
import process from "node:process";
import { createAgent, type FlueContext, registerProvider } from "@flue/runtime";
import { local } from "@flue/runtime/node";

const { BASE_URL = "", CHECKOUT = "", TASK = "" } = process.env;

export async function run(context: FlueContext): Promise<void> {
	const harness = await context.init(agent);
	const session = await harness.session();
	await session.prompt(TASK);
}

// The window is wide enough that Flue never stops to compact the conversation.
registerProvider("bench", {
	api: "openai-completions",
	apiKey: "unused",
	baseUrl: BASE_URL,
	contextWindow: 1_000_000,
	maxTokens: 16_000,
});

const agent = createAgent(() => ({
	model: "bench/scripted",
	sandbox: local({ cwd: CHECKOUT }),
	cwd: CHECKOUT,
}));
