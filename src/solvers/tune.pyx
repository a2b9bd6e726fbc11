for i,v in enumerate([512,1536,0.1,0.03,0.7,0.2,0.35,0,3.5,6,4,0,128,192,4000,8,0.2,0.01]): T[i]=v
def put(int i, double v): T[i]=v
def get(int i): return T[i]
