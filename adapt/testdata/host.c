void Adapt(void);

int main(void) {
	Adapt();
	return 0;
}
